"""The use cases. Every front end opens a project here and calls nothing below it."""
