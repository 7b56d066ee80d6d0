name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, ubuntu-24.04-arm, windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v4

      # cibuildwheel installs Vulkan on the other systems, by the settings in pyproject.toml.
      - name: Install Vulkan's headers, its loader and lavapipe
        if: runner.os == 'Windows'
        uses: jakoch/install-vulkan-sdk-action@v1
        with:
          install_runtime: true
          install_lavapipe: true
      # Python does not look for libraries on PATH, and the loader ignores an administrator's VK_DRIVER_FILES.
      - name: Make the loader and lavapipe the system's
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Copy-Item "$env:VULKAN_SDK\runtime\x64\vulkan-1.dll" "$env:SystemRoot\System32"
          reg add HKLM\SOFTWARE\Khronos\Vulkan\Drivers /v C:\lavapipe\share\vulkan\icd.d\lvp_icd.x86_64.json /t REG_DWORD /d 0 /f

      - name: Build each wheel, and run vkvision check on it
        run: pipx run "cibuildwheel~=3.0"

      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.system }}
          path: wheelhouse/*.whl
