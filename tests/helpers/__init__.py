"""What several test files share: small models and tasks, servers, and earlier releases."""
