"""Data that ships with earnest: instrument keys, the check bank, wording and study templates."""
