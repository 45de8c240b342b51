"""The conversation in a ticket's quote: `reading` what was typed, and `writing` the comments."""
