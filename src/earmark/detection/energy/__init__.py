"""The finder that cuts out what rises above the noise floor."""
