"""From a document's words to the features of its links."""
