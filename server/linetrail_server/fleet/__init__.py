"""Which replica runs each camera and serves each destination."""
