"""A watched site's plain files, made of the questions and views of the page. Only the builder runs this."""
