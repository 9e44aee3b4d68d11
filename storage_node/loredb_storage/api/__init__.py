"""The RPCs of StorageService, with a file for each group of them."""
