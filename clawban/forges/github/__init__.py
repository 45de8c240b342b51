"""Pull requests on GitHub. They serve a project whatever holds its board."""
