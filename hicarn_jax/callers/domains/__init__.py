"""Domains by TopDom, and boundaries by insulation."""
