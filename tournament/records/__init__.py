"""The internal records that the other packages pass around."""
