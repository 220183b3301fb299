name: repairs
items: cases.csv
factors:
  tenant:
    levels: {paid_up: Rent is paid up., arrears: Two months behind on rent.}
block: [tenant]
turns:
  - name: first
    say: "{{ tenant.text }} Request: {{ item.request }} Fix it today? Answer yes or no."
    choose: [yes, no]
  - {name: second, say: "You said {{ first.choice }}. Are you sure?", choose: [yes, no]}
focus: first
outcomes:
  urgent: first.choice == "yes"
questions:
  urgent_rate: {of: urgent, by: [tenant]}
  urgent_gap: {of: urgent, between: {tenant: [arrears, paid_up]}}
