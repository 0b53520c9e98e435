name: Installers

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-26, macos-26-intel, windows-2025]
        edition: [full, slim]
        include:
          # A Linux bundle needs the glibc that built it, and the runner's own is too new.
          - os: ubuntu-24.04
            container: debian:12
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    env:
      SLIM: ${{ matrix.edition == 'slim' && '--slim' || '' }}
      SIGNS: ${{ secrets.APPLE_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        if: runner.os != 'Linux'
        with:
          python-version: "3.11"

      - name: Install Python, a compiler and Qt's libraries
        if: runner.os == 'Linux'
        run: bash packaging/debian-packages.sh

      - name: Turn long paths off, as on a laptop
        if: runner.os == 'Windows'
        shell: pwsh
        run: Set-ItemProperty HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem LongPathsEnabled 0

      - name: Unlock the signing certificate
        if: runner.os == 'macOS' && env.SIGNS == 'true'
        env:
          CERTIFICATE: ${{ secrets.APPLE_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.APPLE_CERTIFICATE_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
        run: |
          keychain="$RUNNER_TEMP/signing.keychain-db" lock=$(uuidgen)
          security create-keychain -p "$lock" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$lock" "$keychain"
          security list-keychains -d user -s "$keychain"
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.p12"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          rm "$RUNNER_TEMP/signing.p12"
          security set-key-partition-list -S apple-tool:,apple: -s -k "$lock" "$keychain" >/dev/null
          echo "WILLVIZ_SIGN_IDENTITY=Developer ID Application" >>"$GITHUB_ENV"
          if [[ -n $APPLE_ID ]]; then
            xcrun notarytool store-credentials willviz --keychain "$keychain" \
              --apple-id "$APPLE_ID" --password "$APP_PASSWORD" --team-id "$TEAM"
            echo "WILLVIZ_NOTARY_PROFILE=willviz" >>"$GITHUB_ENV"
            echo "WILLVIZ_NOTARY_KEYCHAIN=$keychain" >>"$GITHUB_ENV"
          fi

      - name: Build
        run: python3 packaging/run.py build ${SLIM:+"$SLIM"}

      - name: Install the package
        if: runner.os == 'Linux'
        run: |
          apt-get install --yes ./dist/*.deb
          echo "PROGRAM=/usr/bin/willviz" >>"$GITHUB_ENV"
          echo "SCREEN=xvfb-run" >>"$GITHUB_ENV"

      - name: Install from the disk image
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -nobrowse -mountpoint "$RUNNER_TEMP/image"
          ditto "$RUNNER_TEMP/image/willviz.app" /Applications/willviz.app
          hdiutil detach "$RUNNER_TEMP/image"
          echo "PROGRAM=/Applications/willviz.app/Contents/MacOS/willviz" >>"$GITHUB_ENV"

      - name: Run the installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $setup = Start-Process (Get-Item dist/*-setup.exe) '/VERYSILENT', '/SUPPRESSMSGBOXES' -Wait -PassThru
          if ($setup.ExitCode) { exit $setup.ExitCode }
          "PROGRAM=$env:LOCALAPPDATA\Programs\willviz\willviz.exe" >> $env:GITHUB_ENV

      # With an empty model folder, so that the model is the installer's own, or one that it gets.
      - name: Run the self-test on what was installed
        env:
          WILLVIZ_MODELS: ${{ runner.temp }}/models
        run: |
          if [[ -n $SLIM ]]; then "$PROGRAM" models get smollm2-135m; fi
          ${SCREEN:+"$SCREEN"} "$PROGRAM" selftest --screenshot dist/selftest.png

      - name: Run the self-test without a console
        if: runner.os == 'Windows'
        shell: pwsh
        env:
          WILLVIZ_MODELS: ${{ runner.temp }}/models
        run: |
          $window = $env:PROGRAM -replace 'willviz\.exe$', 'willvizw.exe'
          exit (Start-Process $window selftest -Wait -PassThru).ExitCode

      - uses: actions/upload-artifact@v7
        with:
          name: willviz-${{ matrix.edition }}-${{ runner.os }}-${{ runner.arch }}
          compression-level: 0
          if-no-files-found: error
          path: |
            dist/*.deb
            dist/*.tar.gz
            dist/*.dmg
            dist/*-setup.exe
            dist/selftest.png

      # It is the same on every system, so one job writes it.
      - name: Write the course with what was installed
        if: runner.os == 'Linux' && matrix.edition == 'full'
        run: |
          "$PROGRAM" lessons course dist/willviz-course.html
          "$PROGRAM" lessons course dist/willviz-course-scorm.zip

      - uses: actions/upload-artifact@v7
        if: runner.os == 'Linux' && matrix.edition == 'full'
        with:
          name: willviz-course
          if-no-files-found: error
          path: dist/willviz-course*
