"""Riding as a task to learn: what Gymnasium's single and vector environments share."""
