"""Trains a BAM on the answers of a larger model."""
