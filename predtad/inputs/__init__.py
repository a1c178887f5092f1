"""Files and data frames to tracks, annotation and labels on one genome."""
