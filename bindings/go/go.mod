module gpuprim

go 1.24
