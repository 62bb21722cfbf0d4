tunings:
  marks:
    threads: 32
    choices:
      - {when: {needs: wgmma}, mark: 91}
      - {when: {needs: tma}, mark: 90}
      - {mark: 80}

  sized:
    sizes: [rows]
    threads: 32
    choices:
      - {when: {rows: 0}, shared_memory: 47 KiB}
      - {shared_memory: 200 KiB}
