"""What the tests share: real servers, a cast of users, and ways to make data."""
