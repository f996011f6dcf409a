"""Every question, written once as a query. The command line, the Python API and the page all ask these."""
