# Packs, and packs that extend others.
# Model-written from spec/language.md.
format: 1
source: |
  passport agent { owner org "acme" assurance L2 regions ["US"] grant test.act via test.v1 {} }
  pack base.v1 {
    capability test.act
    assurance L1
    context { n: int }
    limits { cap: int = 10 }
    state { calls = count per day }
    rule capped: n <= limits.cap else test.base "Over the cap"
  }
defaults: {n: 1}

cases:
  - name: a pack needs a capability
    cites: [PACK-1]
    source: |
      pack test.v1 {}
    error: names no capability

  - name: a pack with no assurance and no rule allows L0
    cites: [PACK-1]
    source: |
      pack test.v1 { capability test.act }
    override: {assurance_level: L0}
    expect: allow

  - name: assurance stands once
    cites: [PACK-1]
    source: |
      pack test.v1 extends base.v1 { assurance L2 assurance L3 }
    error: duplicate `assurance`

  - name: description stands once
    cites: [PACK-1]
    source: |
      pack test.v1 extends base.v1 { description "a" description "b" }
    error: duplicate `description`

  - name: rules run in the order written, not by name
    cites: [PACK-2]
    source: |
      pack test.v1 extends base.v1 {
        rule z: n > 2 else test.first "No"
        rule a: n > 3 else test.second "No"
      }
    steps:
      - {context: {n: 1}, expect: deny test.first}
      - {context: {n: 3}, expect: deny test.second}
      - {context: {n: 4}, expect: allow}

  - name: a declaration may follow its use
    cites: [PACK-2]
    source: |
      pack test.v1 extends base.v1 {
        rule r: m < limits.top else test.no "No"
        context { m: int }
        limits { top: int = 2 }
      }
    steps:
      - {context: {m: 1}, expect: allow}
      - {context: {m: 2}, expect: deny test.no}

  - name: two rules of one name are an error
    cites: [PACK-3]
    source: |
      pack test.v1 extends base.v1 {
        rule r: true else test.no "No"
        rule r: true else test.no "No"
      }
    error: duplicate rule

  - name: two fields of one name are an error
    cites: [PACK-3]
    source: |
      pack test.v1 extends base.v1 { context { m: int } context { m: int } }
    error: duplicate field

  - name: two limits of one name are an error
    cites: [PACK-3]
    source: |
      pack test.v1 extends base.v1 { limits { m: int?, m: int? } }
    error: duplicate field

  - name: a denial cannot say oap.allowed
    cites: [PACK-3]
    source: |
      pack test.v1 extends base.v1 { rule r: false else oap.allowed "No" }
    error: cannot be the code of a denial

  - name: the rules of the base run first
    cites: [PACK-4]
    source: |
      pack test.v1 extends base.v1 { rule r: n < 5 else test.no "No" }
    steps:
      - {context: {n: 11}, expect: deny test.base}
      - {context: {n: 5}, expect: deny test.no}
      - {context: {n: 4}, expect: allow}

  - name: fields, limits and counters are inherited
    cites: [PACK-4]
    source: |
      pack test.v1 extends base.v1 { rule r: calls + n < limits.cap else test.no "No" }
    steps:
      - {context: {n: 9}, expect: allow}
      - {context: {n: 9}, expect: deny test.no}
      - {context: {n: text}, expect: deny oap.invalid_context}

  - name: the assurance is inherited
    cites: [PACK-1, PACK-4]
    source: |
      pack test.v1 extends base.v1 { description "Adds nothing" }
    override: {assurance_level: L0}
    expect: deny oap.assurance_insufficient

  - name: the assurance may be raised
    cites: [PACK-5]
    source: |
      pack test.v1 extends base.v1 { assurance L3 }
    expect: deny oap.assurance_insufficient

  - name: the assurance cannot be lowered
    cites: [PACK-5]
    source: |
      pack test.v1 extends base.v1 { assurance L0 }
    error: already needs L1

  - name: an inherited rule cannot be replaced
    cites: [PACK-5]
    source: |
      pack test.v1 extends base.v1 { rule capped: true else test.no "No" }
    error: duplicate rule

  - name: an inherited field cannot be made optional
    cites: [PACK-5]
    source: |
      pack test.v1 extends base.v1 { context { n: int? } }
    error: duplicate field

  - name: an inherited default cannot be changed
    cites: [PACK-5]
    source: |
      pack test.v1 extends base.v1 { limits { cap: int = 99 } }
    error: duplicate field

  - name: an inherited counter cannot be redefined
    cites: [PACK-5, STATE-10]
    source: |
      pack test.v1 extends base.v1 { state { calls = count for 1s } }
    error: duplicate name
