"""Having a model judge what a replay recorded, blind, and counting its verdicts."""
