"""What any Django project might need. Nothing here knows about web archives, or imports an app."""
