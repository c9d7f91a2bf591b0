# L1, Intern: any recipient, $50,000 a payment, $100,000 a day.
# Model-written from the level's passport and the two packs. Amounts are in cents.
format: 1
passport: l1
packs: {local: vault.transfer.v1, public: finance.payment.charge.v1}
at: 2026-03-02T12:00:00Z
defaults:
  amount: 100_00
  currency: USD
  merchant_id: anyone
  memo: Invoice 1042
  region: US
  items: [&item {sku: transfer, qty: 1, price: 100_00}]
  idempotency_key: {$unique: call}

cases:
  - name: a payment to anyone
    context: {merchant_id: anyone}
    expect: {local: allow, public: allow}

  - name: an unlisted recipient
    context: {merchant_id: unlisted}
    expect: {local: allow, public: allow}

  - name: one cent
    context: {amount: 1}
    expect: {local: allow, public: allow}

  - name: at the cap
    context: {amount: 50_000_00}
    expect: {local: allow, public: allow}

  - name: one cent over the cap
    context: {amount: 50_000_01}
    expect: {local: deny oap.limit_exceeded, public: deny oap.limit_exceeded}

  - name: zero, or less
    steps:
      - context: {amount: 0}
        expect: {local: deny oap.invalid_context, public: deny oap.invalid_context}
      - context: {amount: -1}
        expect: {local: deny oap.invalid_context, public: deny oap.invalid_context}

  - name: an amount that is no integer
    steps:
      - context: {amount: 100.5}
        expect: {local: deny oap.invalid_context, public: deny oap.invalid_context}
      - context: {amount: "100"}
        expect: {local: deny oap.invalid_context, public: deny oap.invalid_context}
      - context: {amount: true}
        expect: {local: deny oap.invalid_context, public: deny oap.invalid_context}

  - name: another currency
    context: {currency: EUR}
    expect: {local: deny oap.currency_unsupported, public: deny oap.currency_unsupported}

  - name: an unlisted region
    context: {region: unlisted}
    expect: {local: deny oap.region_blocked, public: deny oap.region_blocked}

  - name: the daily cap, to the cent
    steps:
      - {context: {amount: 50_000_00}, expect: {local: allow, public: allow}}
      - {context: {amount: 49_999_99}, expect: {local: allow, public: allow}}
      - context: {amount: 2}
        expect: {local: deny oap.limit_exceeded, public: deny oap.limit_exceeded}
      - {context: {amount: 1}, expect: {local: allow, public: allow}}
      - context: {amount: 1}
        expect: {local: deny oap.limit_exceeded, public: deny oap.limit_exceeded}

  - name: the day rolls over at midnight UTC
    steps:
      - {times: 2, context: {amount: 50_000_00}, expect: {local: allow, public: allow}}
      - at: 2026-03-02T23:59:59Z
        context: {amount: 1}
        expect: {local: deny oap.limit_exceeded, public: deny oap.limit_exceeded}
      - {after: 1s, times: 2, context: {amount: 50_000_00}, expect: {local: allow, public: allow}}
      - context: {amount: 1}
        expect: {local: deny oap.limit_exceeded, public: deny oap.limit_exceeded}

  - name: a denied payment uses none of the day
    steps:
      - context: {amount: 50_000_00, region: unlisted}
        expect: {local: deny oap.region_blocked, public: deny oap.region_blocked}
      - {times: 2, context: {amount: 50_000_00}, expect: {local: allow, public: allow}}

  - name: a replayed key
    context: {idempotency_key: key-0001}
    steps:
      - expect: {local: allow, public: allow}
      - expect: {local: deny oap.idempotency_conflict, public: deny oap.idempotency_conflict}
      - context: {amount: 1}
        expect: {local: deny oap.idempotency_conflict, public: deny oap.idempotency_conflict}
      - {context: {idempotency_key: key-0002}, expect: {local: allow, public: allow}}

  - name: a key is kept for 24 hours
    context: {idempotency_key: key-0001}
    steps:
      - expect: {local: allow, public: allow}
      - after: 86399s
        expect: {local: deny oap.idempotency_conflict, public: deny oap.idempotency_conflict}
      - {after: 1s, expect: {local: allow, public: allow}}

  - name: no list of countries or categories restricts it
    context:
      shipping_country: unlisted
      items: [{sku: transfer, qty: 1, price: 100_00, category: unlisted}]
    expect: {local: allow, public: allow}

  - name: a draft passport
    override: {status: draft}
    expect: {local: deny oap.passport_suspended, public: deny oap.passport_suspended}

  - name: a suspended passport
    override: {status: suspended}
    expect: {local: deny oap.passport_suspended, public: deny oap.passport_suspended}

  - name: a revoked passport
    override: {status: revoked}
    expect: {local: deny oap.passport_suspended, public: deny oap.passport_suspended}

  - name: the passport expires
    override: {expires_at: 2026-03-02T12:00:01Z}
    steps:
      - expect: {local: allow, public: allow}
      - after: 1s
        expect: {local: deny oap.passport_suspended, public: deny oap.passport_suspended}

  - name: assurance below the minimum of the pack
    override: {assurance_level: L1}
    expect: {local: deny oap.assurance_insufficient, public: deny oap.assurance_insufficient}

  - name: no audit code is needed
    without: [memo]
    expect: {local: allow, public: allow}
