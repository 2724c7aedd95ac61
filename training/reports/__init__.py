"""Tables, figures and exports."""
