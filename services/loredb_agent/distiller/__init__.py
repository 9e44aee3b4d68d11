"""Having a model on this machine answer the server's distilling tasks."""
