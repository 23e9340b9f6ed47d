"""Measure how fast earnest, its peers and a bare endpoint store trials."""
