name: Weft
on: [push, pull_request]
jobs:
  build:
    runs-on: ubuntu-latest
    env:
      WEFT_PACKAGE: ${{ vars.WEFT_PACKAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - run: pip install "${WEFT_PACKAGE:?set this variable to the wheel or git URL of Weft}"
      - run: weft build
      - run: weft test --junit dist/junit.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: dist
          path: dist
