tunings:
  marks:
    threads: 32
    choices:
      - {when: {needs: wgmma}, mark: 91}
      - {when: {needs: tma}, mark: 90}
      - {mark: 80}
