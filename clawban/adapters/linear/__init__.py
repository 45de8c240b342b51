"""Linear through its GraphQL API: workflow states are the stages, and a view gives the order."""
