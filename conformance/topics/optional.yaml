# Fields that may be absent.
# Model-written from spec/language.md.
format: 1
source: |
  passport agent { owner org "acme" assurance L2 regions ["US"] grant test.act via test.v1 {} }
  pack base.v1 {
    capability test.act
    context { n: int?, s: string?, a: bool?, box: { size: int? }?, caps: map<int> }
    limits { cap: int? }
  }
defaults: {caps: {}}

cases:
  - name: zero, the empty string and false are present
    cites: [OPTIONAL-1]
    source: |
      pack test.v1 extends base.v1 { rule r: has n and has s and has a else test.no "No" }
    steps:
      - {context: {n: 0, s: "", a: false}, expect: allow}
      - {context: {n: 0, s: ""}, expect: deny test.no}

  - name: has is false if a step on the way is absent
    cites: [OPTIONAL-1]
    source: |
      pack test.v1 extends base.v1 { rule r: has box.size else test.no "No" }
    steps:
      - expect: deny test.no
      - {context: {box: {}}, expect: deny test.no}
      - {context: {box: {size: 0}}, expect: allow}

  - name: has tests a key of a map
    cites: [OPTIONAL-1]
    source: |
      pack test.v1 extends base.v1 { rule r: has caps["a"] else test.no "No" }
    steps:
      - {context: {caps: {a: 0}}, expect: allow}
      - {context: {caps: {b: 0}}, expect: deny test.no}

  - name: an optional limit that is not set
    cites: [OPTIONAL-1]
    source: |
      pack test.v1 extends base.v1 { rule r: has limits.cap else test.no "No" }
    expect: deny test.no

  - name: an optional limit that is set
    cites: [OPTIONAL-1, OPTIONAL-3]
    source: |
      pack test.v1 extends base.v1 { rule r: has limits.cap and limits.cap == 0 else test.no "No" }
    override: {limits: {test.act: {cap: 0}}}
    expect: allow

  - name: has of a literal is an error
    cites: [OPTIONAL-1]
    source: |
      pack test.v1 extends base.v1 { rule r: has 1 else test.no "No" }
    error: "`has` tests a field"

  - name: an untested field is an error
    cites: [OPTIONAL-2]
    source: |
      pack test.v1 extends base.v1 { rule r: n > 0 else test.no "No" }
    error: is optional

  - name: an untested limit is an error
    cites: [OPTIONAL-2]
    source: |
      pack test.v1 extends base.v1 { rule r: limits.cap > 0 else test.no "No" }
    error: is optional

  - name: is empty does not test for presence
    cites: [OPTIONAL-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s is empty else test.no "No" }
    error: is optional

  - name: a test of another field does not help
    cites: [OPTIONAL-2]
    source: |
      pack test.v1 extends base.v1 { rule r: has s and n > 0 else test.no "No" }
    error: is optional

  - name: has, then or, does not help
    cites: [OPTIONAL-2]
    source: |
      pack test.v1 extends base.v1 { rule r: has n or n > 0 else test.no "No" }
    error: is optional

  - name: a test of the record does not cover its fields
    cites: [OPTIONAL-2]
    source: |
      pack test.v1 extends base.v1 { rule r: has box and box.size > 0 else test.no "No" }
    error: is optional

  - name: has, then and
    cites: [OPTIONAL-3]
    source: |
      pack test.v1 extends base.v1 { rule r: has n and n > 0 else test.no "No" }
    steps:
      - expect: deny test.no
      - {context: {n: 1}, expect: allow}
      - {context: {n: 0}, expect: deny test.no}

  - name: has, then implies
    cites: [OPTIONAL-3]
    source: |
      pack test.v1 extends base.v1 { rule r: has n implies n > 0 else test.no "No" }
    steps:
      - expect: allow
      - {context: {n: 1}, expect: allow}
      - {context: {n: 0}, expect: deny test.no}

  - name: not has, then or
    cites: [OPTIONAL-3]
    source: |
      pack test.v1 extends base.v1 { rule r: not has n or n > 0 else test.no "No" }
    steps:
      - expect: allow
      - {context: {n: 1}, expect: allow}
      - {context: {n: 0}, expect: deny test.no}

  - name: a test covers each step on the way
    cites: [OPTIONAL-3]
    source: |
      pack test.v1 extends base.v1 { rule r: has box.size implies box.size > 0 else test.no "No" }
    steps:
      - expect: allow
      - {context: {box: {}}, expect: allow}
      - {context: {box: {size: 0}}, expect: deny test.no}

  - name: the test comes first
    cites: [OPTIONAL-3]
    source: |
      pack test.v1 extends base.v1 { rule r: n > 0 and has n else test.no "No" }
    error: is optional

  - name: a test ends with its rule
    cites: [OPTIONAL-3]
    source: |
      pack test.v1 extends base.v1 {
        rule first: has n else test.no "No"
        rule second: n > 0 else test.no "No"
      }
    error: is optional
