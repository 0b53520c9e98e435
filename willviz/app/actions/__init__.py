"""What a user can do. An action is a value whose `apply` returns the next state."""
