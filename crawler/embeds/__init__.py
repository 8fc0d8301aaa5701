"""Films in other sites' players. yt-dlp says where a film's files are, and the crawler fetches them."""
