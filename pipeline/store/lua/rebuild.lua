-- Ask for everything that derives from the events to be made again.

emit('rebuild')
return 'true'
