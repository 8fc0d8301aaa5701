"""The API's reference pages, made from its OpenAPI schema."""
