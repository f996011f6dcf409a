"""The page's views: from a URL's parameters to a tree of elements. They run in Pyodide and in the builder."""
