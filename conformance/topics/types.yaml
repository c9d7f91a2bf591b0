# The types of fields, and their constraints.
# Model-written from spec/language.md.
format: 1
source: |
  passport agent { owner org "acme" assurance L2 regions ["US"] grant test.act via test.v1 {} }
  pack base.v1 { capability test.act }

cases:
  - name: an integer may be written with a point
    cites: [TYPE-1]
    source: |
      pack test.v1 extends base.v1 { context { x: int } }
    steps:
      - {context: {x: 100}, expect: allow}
      - {context: {x: 100.0}, expect: allow}
      - {context: {x: -3}, expect: allow}
      - {context: {x: 100.5}, expect: deny oap.invalid_context}

  - name: true is no integer
    cites: [TYPE-1]
    source: |
      pack test.v1 extends base.v1 { context { x: int } }
    steps:
      - {context: {x: true}, expect: deny oap.invalid_context}
      - {context: {x: false}, expect: deny oap.invalid_context}

  - name: a string of digits is no integer
    cites: [TYPE-1]
    source: |
      pack test.v1 extends base.v1 { context { x: money } }
    context: {x: "100"}
    expect: deny oap.invalid_context

  - name: NaN and infinity are no integers
    cites: [TYPE-1]
    source: |
      pack test.v1 extends base.v1 { context { x: int } }
    steps:
      - {context: {x: .nan}, expect: deny oap.invalid_context}
      - {context: {x: .inf}, expect: deny oap.invalid_context}
      - {context: {x: -.inf}, expect: deny oap.invalid_context}

  - name: only true and false are bool
    cites: [TYPE-1]
    source: |
      pack test.v1 extends base.v1 { context { x: bool } }
    steps:
      - {context: {x: true}, expect: allow}
      - {context: {x: false}, expect: allow}
      - {context: {x: 1}, expect: deny oap.invalid_context}
      - {context: {x: 0}, expect: deny oap.invalid_context}
      - {context: {x: "true"}, expect: deny oap.invalid_context}

  - name: a number is no string
    cites: [TYPE-1]
    source: |
      pack test.v1 extends base.v1 { context { x: string } }
    steps:
      - {context: {x: ""}, expect: allow}
      - {context: {x: "1"}, expect: allow}
      - {context: {x: 1}, expect: deny oap.invalid_context}
      - {context: {x: true}, expect: deny oap.invalid_context}
      - {context: {x: [a]}, expect: deny oap.invalid_context}

  - name: a number is finite
    cites: [TYPE-2]
    source: |
      pack test.v1 extends base.v1 { context { x: number } }
    steps:
      - {context: {x: 1}, expect: allow}
      - {context: {x: -0.5}, expect: allow}
      - {context: {x: .nan}, expect: deny oap.invalid_context}
      - {context: {x: .inf}, expect: deny oap.invalid_context}
      - {context: {x: true}, expect: deny oap.invalid_context}
      - {context: {x: "1.5"}, expect: deny oap.invalid_context}

  - name: an assurance is the name of a level
    cites: [TYPE-2]
    source: |
      pack test.v1 extends base.v1 { context { x: assurance } }
    steps:
      - {context: {x: L0}, expect: allow}
      - {context: {x: L4KYC}, expect: allow}
      - {context: {x: L4}, expect: deny oap.invalid_context}
      - {context: {x: l2}, expect: deny oap.invalid_context}
      - {context: {x: 2}, expect: deny oap.invalid_context}

  - name: every item of a list fits
    cites: [TYPE-3]
    source: |
      pack test.v1 extends base.v1 { context { x: list<int> } }
    steps:
      - {context: {x: []}, expect: allow}
      - {context: {x: [1, 2]}, expect: allow}
      - {context: {x: [1, "2"]}, expect: deny oap.invalid_context}
      - {context: {x: 1}, expect: deny oap.invalid_context}
      - {context: {x: {}}, expect: deny oap.invalid_context}

  - name: a string is no list of strings
    cites: [TYPE-1, TYPE-3]
    source: |
      pack test.v1 extends base.v1 { context { x: list<string> } }
    steps:
      - {context: {x: [abc]}, expect: allow}
      - {context: {x: abc}, expect: deny oap.invalid_context}

  - name: every value of a map fits
    cites: [TYPE-3]
    source: |
      pack test.v1 extends base.v1 { context { x: map<int> } }
    steps:
      - {context: {x: {}}, expect: allow}
      - {context: {x: {a: 1}}, expect: allow}
      - {context: {x: {a: 1, b: x}}, expect: deny oap.invalid_context}
      - {context: {x: []}, expect: deny oap.invalid_context}

  - name: a record in the context may hold more
    cites: [TYPE-3]
    source: |
      pack test.v1 extends base.v1 { context { x: { a: int } } }
    steps:
      - {context: {x: {a: 1, b: x}}, expect: allow}
      - {context: {x: {b: 1}}, expect: deny oap.invalid_context}
      - {context: {x: {a: x}}, expect: deny oap.invalid_context}

  - name: types nest
    cites: [TYPE-3]
    source: |
      pack test.v1 extends base.v1 { context { x: list<{ a: map<bool> }> } }
    steps:
      - {context: {x: [{a: {k: true}}]}, expect: allow}
      - {context: {x: [{a: {k: true}}, {a: {k: 1}}]}, expect: deny oap.invalid_context}

  - name: a required field must be present
    cites: [TYPE-4]
    source: |
      pack test.v1 extends base.v1 { context { x: int } }
    steps:
      - {raw_context: {}, expect: deny oap.invalid_context}
      - {context: {x: null}, expect: deny oap.invalid_context}

  - name: an optional field may be absent, but not null
    cites: [TYPE-4]
    source: |
      pack test.v1 extends base.v1 { context { x: int? } }
    steps:
      - {raw_context: {}, expect: allow}
      - {context: {x: null}, expect: deny oap.invalid_context}
      - {context: {x: a}, expect: deny oap.invalid_context}

  - name: bounds on an integer include their ends
    cites: [TYPE-5]
    source: |
      pack test.v1 extends base.v1 { context { x: int(min: -1, max: 3) } }
    steps:
      - {context: {x: -1}, expect: allow}
      - {context: {x: 3}, expect: allow}
      - {context: {x: -2}, expect: deny oap.invalid_context}
      - {context: {x: 4}, expect: deny oap.invalid_context}

  - name: bounds on a number include their ends
    cites: [TYPE-5]
    source: |
      pack test.v1 extends base.v1 { context { x: number(min: 0, max: 0.5) } }
    steps:
      - {context: {x: 0}, expect: allow}
      - {context: {x: 0.5}, expect: allow}
      - {context: {x: -0.01}, expect: deny oap.invalid_context}
      - {context: {x: 0.51}, expect: deny oap.invalid_context}

  - name: a length is in code points
    cites: [TYPE-5]
    source: |
      pack test.v1 extends base.v1 { context { x: string(min_length: 2, max_length: 3) } }
    steps:
      - {context: {x: ab}, expect: allow}
      - {context: {x: "\U0001F600\U0001F600\U0001F600"}, expect: allow}
      - {context: {x: "\U0001F600"}, expect: deny oap.invalid_context}
      - {context: {x: abcd}, expect: deny oap.invalid_context}

  - name: bounds on a list include their ends
    cites: [TYPE-5]
    source: |
      pack test.v1 extends base.v1 { context { x: list<int>(min_length: 1, max_length: 2) } }
    steps:
      - {context: {x: [1]}, expect: allow}
      - {context: {x: [1, 2]}, expect: allow}
      - {context: {x: []}, expect: deny oap.invalid_context}
      - {context: {x: [1, 2, 3]}, expect: deny oap.invalid_context}

  - name: one of some strings
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(one_of: ["a", "b"]) } }
    steps:
      - {context: {x: b}, expect: allow}
      - {context: {x: A}, expect: deny oap.invalid_context}
      - {context: {x: c}, expect: deny oap.invalid_context}

  - name: one of some integers
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: int(one_of: [1, 2]) } }
    steps:
      - {context: {x: 2}, expect: allow}
      - {context: {x: 3}, expect: deny oap.invalid_context}
      - {context: {x: true}, expect: deny oap.invalid_context}

  - name: a pattern covers the whole string
    cites: [TYPE-6, PATTERN-4]
    source: |
      pack test.v1 extends base.v1 { context { x: string(pattern: /[A-Z]{3}/) } }
    steps:
      - {context: {x: USD}, expect: allow}
      - {context: {x: USDX}, expect: deny oap.invalid_context}
      - {context: {x: xUSD}, expect: deny oap.invalid_context}
      - {context: {x: "USD\n"}, expect: deny oap.invalid_context}

  - name: the format date
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "date") } }
    steps:
      - {context: {x: 2028-02-29}, expect: allow}
      - {context: {x: 2027-02-29}, expect: deny oap.invalid_context}

  - name: the format time
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "time") } }
    steps:
      - {context: {x: "23:59:59Z"}, expect: allow}
      - {context: {x: "24:00:00Z"}, expect: deny oap.invalid_context}

  - name: the format date-time
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "date-time") } }
    steps:
      - {context: {x: 2026-01-01T10:00:00+01:00}, expect: allow}
      - {context: {x: 2026-01-01T10:00:00}, expect: deny oap.invalid_context}

  - name: the format email
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "email") } }
    steps:
      - {context: {x: ann@example.com}, expect: allow}
      - {context: {x: example.com}, expect: deny oap.invalid_context}

  - name: the format hostname
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "hostname") } }
    steps:
      - {context: {x: pay.example.com}, expect: allow}
      - {context: {x: -pay.example.com}, expect: deny oap.invalid_context}

  - name: the format ipv4
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "ipv4") } }
    steps:
      - {context: {x: 192.0.2.255}, expect: allow}
      - {context: {x: 192.0.2.256}, expect: deny oap.invalid_context}

  - name: the format uri
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "uri") } }
    steps:
      - {context: {x: "https://example.com/a?b=c"}, expect: allow}
      - {context: {x: example.com/a}, expect: deny oap.invalid_context}

  - name: the format uuid
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "uuid") } }
    steps:
      - {context: {x: 0b0e4f7e-1d1c-4c57-9a55-0c7d5e2f7a10}, expect: allow}
      - {context: {x: 0b0e4f7e-1d1c}, expect: deny oap.invalid_context}

  - name: an unknown format is an error
    cites: [TYPE-6]
    source: |
      pack test.v1 extends base.v1 { context { x: string(format: "iban") } }
    error: "`format` must be one of"

  - name: an unknown type is an error
    cites: [TYPE-7]
    source: |
      pack test.v1 extends base.v1 { context { x: integer } }
    error: unknown type

  - name: a list needs the type of its items
    cites: [TYPE-7]
    source: |
      pack test.v1 extends base.v1 { context { x: list } }
    error: unknown type

  - name: a constraint of another type is an error
    cites: [TYPE-7]
    source: |
      pack test.v1 extends base.v1 { context { x: string(min: 1) } }
    error: has no `min`

  - name: bounds that nothing meets are an error
    cites: [TYPE-7]
    source: |
      pack test.v1 extends base.v1 { context { x: int(min: 5, max: 1) } }
    error: nothing is both

  - name: a repeated constraint is an error
    cites: [TYPE-7]
    source: |
      pack test.v1 extends base.v1 { context { x: int(min: 1, min: 2) } }
    error: duplicate constraint

  - name: a field of the context has no default
    cites: [TYPE-8]
    source: |
      pack test.v1 extends base.v1 { context { x: int = 1 } }
    error: can have a default

  - name: an optional limit has no default
    cites: [TYPE-8]
    source: |
      pack test.v1 extends base.v1 { limits { x: int? = 1 } }
    error: can have a default

  - name: a key inside a limit has no default
    cites: [TYPE-8]
    source: |
      pack test.v1 extends base.v1 { limits { x: { y: int = 1 }? } }
    error: can have a default

  - name: a default must fit its type
    cites: [TYPE-8]
    source: |
      pack test.v1 extends base.v1 { limits { x: int(min: 1) = 0 } }
    error: the default of `x`
