// Layout, and the only way that paper.typ gets at a number. The two files are compiled as one.
#let study = json(bytes(sys.inputs.study))

#let value(key) = {
  let found = study.numbers.at(key, default: none)
  assert(found != none, message: "numbers.json has no number " + key)
  found
}
#let fixed(x, digits) = {
  let scale = calc.pow(10, digits)
  let whole = int(calc.round(calc.abs(x) * scale))
  let decimals = str(calc.rem(whole, scale) + scale).slice(1)
  (if x < 0 and whole > 0 { "−" } else { "" }) + str(calc.quo(whole, scale)) + "." + decimals
}
#let n(key) = str(value(key)).replace(regex("(\d)(\d{3})$"), m => m.captures.join(","))
#let points(key) = fixed(100 * value(key), 1)
#let pct(key) = points(key) + "%"
#let dec(key) = fixed(value(key), 3)
#let p(key) = if value(key) < 0.001 { "< 0.001" } else { fixed(value(key), 3) }
#let limits(stem) = points(stem + "_low") + " to " + points(stem + "_high")
#let ci(row) = points(row + "/estimate") + " (" + limits(row + "/ci") + ")"
#let effect(row) = points(row + "/estimate") + " points (" + limits(row + "/ci") + ")"

#let plot(name) = [#figure(
  image("/figures/" + name + ".svg", width: 100%),
  caption: study.captions.at(name),
  placement: auto,
) #label(name)]
#let grid-of(header, rows, left-columns: 1) = {
  set text(8.5pt)
  set par(justify: false)
  table(
    columns: header.len(),
    align: (x, _) => if x < left-columns { left } else { right },
    stroke: none,
    inset: (x: 5pt, y: 2.6pt),
    table.header(table.hline(stroke: 0.7pt), ..header.map(strong), table.hline(stroke: 0.4pt)),
    ..rows.flatten(),
    table.hline(stroke: 0.7pt),
  )
}
#let tabulated(name, caption, ..arguments) = [#figure(grid-of(..arguments), caption: caption) #label(name)]

#let title = "The verdict follows the answer: a re-analysis of reasoning monitors on physics solutions"
#set document(title: title, author: "The answerswap contributors", date: none)
#set page(paper: "a4", margin: (x: 2.2cm, y: 2.3cm), numbering: "1")
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1.1")
#show heading: set block(above: 1.3em, below: 0.7em)
#show figure: set block(above: 1.3em, below: 1.3em)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: caption => align(left, text(9pt, caption))
