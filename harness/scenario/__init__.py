"""From a user's options to the one scenario that every command and function starts from."""
