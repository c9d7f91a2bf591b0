# Comments, names, strings, numbers and values.
# Model-written from spec/language.md.
format: 1
source: |
  passport agent { owner org "acme" assurance L2 regions ["US"] grant test.act via test.v1 {} }
  pack base.v1 {
    capability test.act
    context { n: int, s: string }
  }
defaults: {n: 1, s: a}

cases:
  - name: a comment runs to the end of its line
    cites: [TEXT-1]
    source: |
      pack test.v1 extends base.v1 {
        rule r: n == 1 # and false
          else test.no "No"
      }
    steps:
      - {context: {n: 1}, expect: allow}
      - {context: {n: 2}, expect: deny test.no}

  - name: a hash in a string or a pattern is no comment
    cites: [TEXT-1]
    source: |
      pack test.v1 extends base.v1 { rule r: s == "#1" and s matches /#1/ else test.no "No" }
    steps:
      - {context: {s: "#1"}, expect: allow}
      - {context: {s: ""}, expect: deny test.no}

  - name: line ends only separate words
    cites: [TEXT-1]
    source: |
      pack test.v1 extends base.v1 {
        rule
        r
        :
        n
        <
        2
        else test.no
        "No"
      }
    steps:
      - {context: {n: 1}, expect: allow}
      - {context: {n: 2}, expect: deny test.no}

  - name: a name may begin with a keyword
    cites: [TEXT-2]
    source: |
      pack test.v1 extends base.v1 {
        context { order: bool, notes: bool, android: bool }
        rule r: order and notes and android else test.no "No"
      }
    steps:
      - {context: {order: true, notes: true, android: true}, expect: allow}
      - {context: {order: true, notes: false, android: true}, expect: deny test.no}

  - name: letter case matters in a name
    cites: [TEXT-2]
    source: |
      pack test.v1 extends base.v1 { rule r: N == 1 else test.no "No" }
    error: unknown name `N`

  - name: a name is ASCII
    cites: [TEXT-2]
    source: |
      pack test.v1 extends base.v1 { context { prénom: string } }
    error: unexpected

  - name: a code and a key may be strings
    cites: [TEXT-3]
    source: |
      pack test.v1 extends base.v1 {
        context { "x-id": int }
        rule r: context["x-id"] == 1 else "test.not-one" "No"
      }
    steps:
      - {context: {x-id: 1}, expect: allow}
      - {context: {x-id: 2}, expect: deny test.not-one}

  - name: strings have the escapes of JSON
    cites: [TEXT-4]
    source: |
      pack test.v1 extends base.v1 { rule r: s == "\"\\\n\u00e9" else test.no "No" }
    steps:
      - {context: {s: "\"\\\né"}, expect: allow}
      - {context: {s: é}, expect: deny test.no}

  - name: another escape is an error
    cites: [TEXT-4]
    source: |
      pack test.v1 extends base.v1 { rule r: s == "\d" else test.no "No" }
    error: invalid escape

  - name: a string ends on its line
    cites: [TEXT-4]
    source: |
      pack test.v1 extends base.v1 {
        description "one
        two"
      }
    error: does not end on its line

  - name: underscores group digits
    cites: [TEXT-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 1_000_000 else test.no "No" }
    steps:
      - {context: {n: 1000000}, expect: allow}
      - {context: {n: 1000}, expect: deny test.no}

  - name: a number may have a fraction
    cites: [TEXT-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n < 1.5 else test.no "No" }
    steps:
      - {context: {n: 1}, expect: allow}
      - {context: {n: 2}, expect: deny test.no}

  - name: a number has no exponent
    cites: [TEXT-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n < 1e3 else test.no "No" }
    error: unexpected

  - name: a number has no leading zero
    cites: [TEXT-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n < 010 else test.no "No" }
    error: unexpected

  - name: a comma does not group digits
    cites: [TEXT-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n < 1,000 else test.no "No" }
    error: unexpected

  - name: values nest, and may end in a comma
    cites: [VALUE-1]
    source: |
      let v = { list: [1, -2,], yes: true, level: L3, nothing: null, }
      pack test.v1 extends base.v1 {
        rule r: n in v.list and v.yes and v.level == "L3" else test.no "No"
      }
    steps:
      - {context: {n: -2}, expect: allow}
      - {context: {n: 2}, expect: deny test.no}

  - name: a bare word is no string
    cites: [VALUE-1]
    source: |
      let v = [US]
      pack test.v1 extends base.v1 {
        rule r: true else test.no "No"
      }
    error: unknown name `US`

  - name: dollars become cents exactly
    cites: [VALUE-2]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 1_000.29 USD else test.no "No" }
    steps:
      - {context: {n: 100029}, expect: allow}
      - {context: {n: 100028}, expect: deny test.no}

  - name: minus 9.95 dollars is minus 995 cents
    cites: [VALUE-1, VALUE-2]
    source: |
      let v = -9.95 USD
      pack test.v1 extends base.v1 {
        rule r: n == v and n == -9.95 USD else test.no "No"
      }
    steps:
      - {context: {n: -995}, expect: allow}
      - {context: {n: -994}, expect: deny test.no}

  - name: whole dollars are dollars
    cites: [VALUE-2]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 5 USD else test.no "No" }
    steps:
      - {context: {n: 500}, expect: allow}
      - {context: {n: 5}, expect: deny test.no}

  - name: the yen has no minor unit
    cites: [VALUE-2]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 500 JPY else test.no "No" }
    steps:
      - {context: {n: 500}, expect: allow}
      - {context: {n: 50000}, expect: deny test.no}

  - name: the Kuwaiti dinar has three places
    cites: [VALUE-2]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 1.5 KWD else test.no "No" }
    steps:
      - {context: {n: 1500}, expect: allow}
      - {context: {n: 150}, expect: deny test.no}

  - name: a fraction of a cent is an error
    cites: [VALUE-3]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 0.001 USD else test.no "No" }
    error: not a whole number of minor units

  - name: a fraction of a yen is an error
    cites: [VALUE-3]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 0.5 JPY else test.no "No" }
    error: not a whole number of minor units

  - name: an unknown currency is an error
    cites: [VALUE-3]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 1.00 UDS else test.no "No" }
    error: not an ISO 4217 currency

  - name: an amount under another currency is an error
    cites: [VALUE-4]
    source: |
      let v = { JPY: { cap: 10.00 USD } }
      pack test.v1 extends base.v1 {
        rule r: true else test.no "No"
      }
    error: stands under JPY

  - name: a key twice in a record is an error
    cites: [VALUE-5]
    source: |
      let v = { a: 1, "a": 2 }
      pack test.v1 extends base.v1 {
        rule r: true else test.no "No"
      }
    error: duplicate key `a`
