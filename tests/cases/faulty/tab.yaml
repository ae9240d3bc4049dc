spec: 1
server:
	name: tabbed
