"""The report: one offline HTML file, with its summary as Markdown and its charts as images."""
