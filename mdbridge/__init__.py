"""Read, edit and sync a todo file in the todolist-md convention."""
