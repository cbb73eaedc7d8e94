"""Legs of any number and build: IK, contacts, and inbetweening that steps. Rules and solvers, with no trained model."""
