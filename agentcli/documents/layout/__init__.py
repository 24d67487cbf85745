"""From words and their positions to paragraphs, headings and tables.

`reading_order` makes `rows` of a page's runs. `document` takes the `margins` and `illustrations` out of them, has
`blocks` divide the rest into `tables` and `paragraphs`, and nests the headings by their `outline`.
"""
