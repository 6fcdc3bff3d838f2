region: eu-west
