"""Made-up maps whose truth is known."""
