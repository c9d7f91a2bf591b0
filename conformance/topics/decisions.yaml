# The checks, and their order.
# Model-written from spec/language.md.
format: 1
source: |
  pack test.v1 {
    capability test.act
    assurance L2
    context { n: int }
    limits { cap: int = 10 }
    state { calls = count per day }
    rule capped: n <= limits.cap else test.over "Over the cap"
    rule even: n % 2 == 0 else test.odd "Odd"
    rule divides: 100 / n > 0 else test.no "No"
    rule once: calls < 1 else test.again "Again"
    rule home: "US" not in passport.regions else test.region "Region"
  }
defaults: {n: 2}

cases:
  - name: every check passes
    cites: [DECIDE-1]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    expect: allow

  - name: a draft passport denies
    cites: [DECIDE-2]
    source: |
      passport agent { owner org "acme" assurance L2 status draft grant test.act via test.v1 {} }
    expect: deny oap.passport_suspended

  - name: a suspended passport denies
    cites: [DECIDE-2]
    source: |
      passport agent {
        owner org "acme" assurance L2
        status suspended
        grant test.act via test.v1 {}
      }
    expect: deny oap.passport_suspended

  - name: a revoked passport denies
    cites: [DECIDE-2]
    source: |
      passport agent { owner org "acme" assurance L2 status revoked grant test.act via test.v1 {} }
    expect: deny oap.passport_suspended

  - name: a passport expires at the very instant
    cites: [DECIDE-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        expires "2026-06-01T00:00:00Z"
        grant test.act via test.v1 {}
      }
    steps:
      - {at: 2026-05-31T23:59:59Z, expect: allow}
      - {after: 1s, expect: deny oap.passport_suspended}

  - name: an expiry is read in its own zone
    cites: [DECIDE-3, PASSPORT-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        expires "2026-06-01T02:00:00+02:00"
        grant test.act via test.v1 {}
      }
    steps:
      - {at: 2026-05-31T23:59:59Z, expect: allow}
      - {after: 1s, expect: deny oap.passport_suspended}

  - name: never_expires does not undo an expiry
    cites: [DECIDE-3]
    source: |
      passport agent {
        owner org "acme" assurance L2
        expires "2026-06-01T00:00:00Z" never_expires true
        grant test.act via test.v1 {}
      }
    at: 2027-01-01T00:00:00Z
    expect: deny oap.passport_suspended

  - name: the capability is not granted
    cites: [DECIDE-4]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    override: {capabilities: [{id: test.other}]}
    expect: deny oap.unknown_capability

  - name: a capability is not granted by its prefix
    cites: [DECIDE-4]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    override: {capabilities: [{id: test}]}
    expect: deny oap.unknown_capability

  - name: a pack with two capabilities needs both
    cites: [DECIDE-4]
    source: |
      pack two.v1 extends test.v1 { capability test.other }
      passport agent { owner org "acme" assurance L2 grant test.act via two.v1 {} }
    expect: deny oap.unknown_capability

  - name: assurance L0 against a minimum of L2
    cites: [DECIDE-5]
    source: |
      passport agent { owner org "acme" assurance L0 grant test.act via test.v1 {} }
    expect: deny oap.assurance_insufficient

  - name: assurance L1 against a minimum of L2
    cites: [DECIDE-5]
    source: |
      passport agent { owner org "acme" assurance L1 grant test.act via test.v1 {} }
    expect: deny oap.assurance_insufficient

  - name: assurance L3 against a minimum of L2
    cites: [DECIDE-5]
    source: |
      passport agent { owner org "acme" assurance L3 grant test.act via test.v1 {} }
    expect: allow

  - name: assurance L4FIN against a minimum of L2
    cites: [DECIDE-5]
    source: |
      passport agent { owner org "acme" assurance L4FIN grant test.act via test.v1 {} }
    expect: allow

  - name: L4KYC is below L4FIN
    cites: [DECIDE-5]
    source: |
      pack high.v1 extends test.v1 { assurance L4FIN }
      passport agent { owner org "acme" assurance L4KYC grant test.act via high.v1 {} }
    expect: deny oap.assurance_insufficient

  - name: status comes before capability, assurance and shape
    cites: [DECIDE-1]
    source: |
      passport agent { owner org "acme" assurance L0 status revoked grant test.act via test.v1 {} }
    override: {capabilities: []}
    raw_context: {}
    expect: deny oap.passport_suspended

  - name: expiry comes before capability
    cites: [DECIDE-1]
    source: |
      passport agent {
        owner org "acme" assurance L2
        expires "2020-01-01T00:00:00Z"
        grant test.act via test.v1 {}
      }
    override: {capabilities: []}
    expect: deny oap.passport_suspended

  - name: capability comes before assurance and shape
    cites: [DECIDE-1]
    source: |
      passport agent { owner org "acme" assurance L0 grant test.act via test.v1 {} }
    override: {capabilities: []}
    raw_context: {}
    expect: deny oap.unknown_capability

  - name: assurance comes before shape
    cites: [DECIDE-1]
    source: |
      passport agent { owner org "acme" assurance L0 grant test.act via test.v1 {} }
    raw_context: {}
    expect: deny oap.assurance_insufficient

  - name: shape comes before the rules
    cites: [DECIDE-1, DECIDE-6]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    context: {n: 11.5}
    expect: deny oap.invalid_context

  - name: the context must be an object
    cites: [DECIDE-6]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    steps:
      - {raw_context: null, expect: deny oap.invalid_context}
      - {raw_context: [{n: 2}], expect: deny oap.invalid_context}
      - {raw_context: text, expect: deny oap.invalid_context}
      - {raw_context: 2, expect: deny oap.invalid_context}

  - name: an undeclared field is ignored
    cites: [DECIDE-6]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    context: {other: [null]}
    expect: allow

  - name: the first false rule gives the code
    cites: [DECIDE-7, PACK-2]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    steps:
      - {context: {n: 11}, expect: deny test.over by capped}
      - {context: {n: 9}, expect: deny test.odd by even}

  - name: a rule that fails denies
    cites: [DECIDE-8]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    context: {n: 0}
    expect: deny oap.policy_error by divides

  - name: a request cannot set a limit
    cites: [DECIDE-9]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    context: {n: 12, cap: 99, limits: {cap: 99}}
    expect: deny test.over

  - name: a request cannot set a counter
    cites: [DECIDE-9]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    steps:
      - expect: allow
      - {context: {calls: -9, state: {calls: 0}, daily_total: -999999}, expect: deny test.again}

  - name: a request cannot set the clock
    cites: [DECIDE-9]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    steps:
      - expect: allow
      - {context: {now: 4102444800, at: 2100-01-01T00:00:00Z}, expect: deny test.again}

  - name: a request cannot set the passport
    cites: [DECIDE-9]
    source: |
      passport agent { owner org "acme" assurance L2 regions ["US"] grant test.act via test.v1 {} }
    context: {passport: {regions: []}}
    expect: deny test.region
