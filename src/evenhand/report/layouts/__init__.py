"""One module for each kind of result, with ``layout(data) -> Document``, and the parts they share."""
