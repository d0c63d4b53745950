statistics:
  cost: 4
  runtime: 0.01
schedule:
  0:
    - x: 0
      y: 0
      t: 0
    - x: 1
      y: 0
      t: 1
    - x: 2
      y: 0
      t: 3
  1:
  - {t: 0, x: 3, y: 2}
  - {t: 1, x: 2, y: 2}
