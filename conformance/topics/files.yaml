# Versions, constants, imports, properties, and where a pack is found.
# Model-written from spec/language.md.
format: 1

cases:
  - name: version 1
    cites: [FILE-1]
    source: |
      oapc 1
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    expect: allow

  - name: another version is an error
    cites: [FILE-1]
    source: |
      oapc 2
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: version 1

  - name: the parts of a file stand in any order
    cites: [FILE-2]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
      pack test.v1 { capability test.act context { n: int } rule r: n < top else test.no "No" }
      let top = 3
    steps:
      - {context: {n: 2}, expect: allow}
      - {context: {n: 3}, expect: deny test.no}

  - name: a second passport is an error
    cites: [FILE-2]
    source: |
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: one passport

  - name: a constant may use an earlier one
    cites: [FILE-3]
    source: |
      let one = 1
      let both = [one, 2]
      pack test.v1 { capability test.act context { n: int } rule r: n in both else test.no "No" }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    steps:
      - {context: {n: 1}, expect: allow}
      - {context: {n: 3}, expect: deny test.no}

  - name: a constant may not use a later one
    cites: [FILE-3]
    source: |
      let both = [one, 2]
      let one = 1
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: unknown name `one`

  - name: a constant is defined once
    cites: [FILE-3]
    source: |
      let one = 1
      let one = 1
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: duplicate constant

  - name: a passport and a default may use a constant
    cites: [FILE-3]
    source: |
      let home = ["NO"]
      pack test.v1 {
        capability test.act
        limits { places: list<string> = home }
        rule r: any(place in passport.regions for place in limits.places) else test.no "No"
      }
      passport agent { owner org "acme" assurance L2 regions home grant test.act via test.v1 {} }
    expect: allow

  - name: an import brings its pack, and finds its own imports from its own folder
    cites: [FILE-4, FILE-6]
    source: |
      import "imports/capped.oap"
      passport agent { owner org "acme" assurance L2 grant test.act via capped.v1 {} }
    steps:
      - {context: {n: 5}, expect: allow}
      - {context: {n: 6}, expect: deny test.imported}

  - name: an import brings the constants that it imports
    cites: [FILE-4]
    source: |
      import "imports/capped.oap"
      pack test.v1 { capability test.act context { n: int } rule r: n == ceiling else test.no "No" }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    steps:
      - {context: {n: 5}, expect: allow}
      - {context: {n: 4}, expect: deny test.no}

  - name: an import does not bring its passport
    cites: [FILE-4]
    source: |
      import "imports/passport.oap"
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    expect: allow

  - name: a missing import is an error
    cites: [FILE-5]
    source: |
      import "imports/absent.oap"
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: cannot read

  - name: a cycle of imports is an error
    cites: [FILE-5]
    source: |
      import "imports/cycle.oap"
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: imports itself

  - name: one definition may arrive twice
    cites: [FILE-5]
    source: |
      import "imports/capped.oap"
      import "imports/constants.oap"
      passport agent { owner org "acme" assurance L2 grant test.act via capped.v1 {} }
    context: {n: 5}
    expect: allow

  - name: an imported constant cannot be defined again
    cites: [FILE-5]
    source: |
      import "imports/constants.oap"
      let ceiling = 9
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: duplicate constant

  - name: an imported pack cannot be defined again
    cites: [FILE-5]
    source: |
      import "imports/capped.oap"
      pack capped.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via capped.v1 {} }
    error: duplicate pack

  - name: a pack is found beside the file
    cites: [FILE-6]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via sibling.v1 {} }
    expect: deny test.sibling

  - name: a pack in the file hides one beside it
    cites: [FILE-6]
    source: |
      pack sibling.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via sibling.v1 {} }
    expect: allow

  - name: an imported pack hides one beside the file
    cites: [FILE-6]
    source: |
      import "imports/shadow.oap"
      passport agent { owner org "acme" assurance L2 grant test.act via sibling.v1 {} }
    expect: deny test.imported

  - name: a pack beside the file hides a built-in one
    cites: [FILE-6]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via data.export.create.v1 {} }
    expect: deny test.sibling

  - name: an unknown pack is an error
    cites: [FILE-6]
    source: |
      passport agent { owner org "acme" assurance L2 grant test.act via absent.v1 {} }
    error: unknown pack `absent.v1`

  - name: a pack cannot extend a later one
    cites: [FILE-6]
    source: |
      pack early.v1 extends test.v1 {}
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
    error: unknown pack `test.v1`

  - name: a property changes no decision
    cites: [PROPERTY-1]
    source: |
      pack test.v1 { capability test.act context { n: int } rule r: n < 3 else test.no "No" }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
      property none: never allows n > 0
    steps:
      - {context: {n: 2}, expect: allow}
      - {context: {n: 3}, expect: deny test.no}

  - name: a property has one form
    cites: [PROPERTY-1]
    source: |
      pack test.v1 { capability test.act }
      passport agent { owner org "acme" assurance L2 grant test.act via test.v1 {} }
      property none: always allows true
    error: unexpected `always`
