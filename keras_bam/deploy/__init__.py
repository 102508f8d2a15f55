"""From a trained model to a server, a phone or a cluster."""
